/*
 * A run's life, one step for each claim of its row in the work table:
 *
 *   admit ──▶ wait for a slot ──▶ carry, as often as the provider asks ──▶ finish ──▶ clean
 *
 * Anything that ends the run early goes straight to finish.
 */
#pragma once

#include "engine/pool.h"

/* The context is the engine. */
work_handler advance_run;
