/* Where the App is installed. */
#pragma once

#include "github/call.h"

/*
 * Every repository that the App can reach, each as repo_restore() reads it. An installation that
 * cannot be read is logged and left out, so that it does not hide the others.
 */
int installations_repos(struct github *github, struct list *repos, struct error *err);
