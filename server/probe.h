/* `tokserve probe`. Takes the arguments from the command's name on, and returns the exit status. */
#pragma once

int probe_command(int argc, char **argv);
