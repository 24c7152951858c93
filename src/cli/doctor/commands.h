/* The command that finds out what works on this machine. */
#pragma once

#include "cli/command.h"

int doctor_command(int argc, char **argv, struct error *err);
