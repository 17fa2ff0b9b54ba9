#pragma once

#define TOKSERVE_VERSION "0.1.0"
