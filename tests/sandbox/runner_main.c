/* `ranproof runner`, without the rest of the command line. */
#include "runner/runner.h"

int main(int argc, char **argv)
{
	return runner_main(argc, argv);
}
