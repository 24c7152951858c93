/* The runner: the process that holds no keys, and runs the service's jobs in local sandboxes. */
#pragma once

/* `ranproof runner`. Returns the exit status. */
int runner_main(int argc, char **argv);
