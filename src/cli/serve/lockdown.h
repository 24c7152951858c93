/* What the service gives up once it has started. */
#pragma once

#include "base/error.h"

/*
 * From now on no thread can exec a program, trace a process, or create a user namespace, which the
 * AppArmor profile allows this program only for the Docker driver's sake. This process, which holds
 * the App's key, can be neither traced nor dumped by its own user.
 */
int lockdown(struct error *err);
