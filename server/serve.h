/* `tokserve serve`. Takes the arguments from the command's name on, and returns the exit status. */
#pragma once

int serve_command(int argc, char **argv);
