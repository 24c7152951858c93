#include "launch/options.h"

#include <stdlib.h>

void sandbox_options_release(struct sandbox_options *options)
{
	free(options->state_dir);
	free(options->dir);
	list_release(&options->toolchains);
	list_release(&options->hidden);
	list_release(&options->env);
	list_release(&options->path);
	list_release(&options->plugins);
	*options = (struct sandbox_options){ 0 };
}
