/* What the service gives up once it has started. */
#pragma once

#include "base/error.h"

/*
 * From now on no thread can exec a program or trace a process, and this one, which holds the App's
 * key, can be neither traced nor dumped by its own user.
 */
int lockdown(struct error *err);
