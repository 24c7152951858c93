#pragma once

/* Evaluates whole numbers joined by + - and *, with the usual precedence. */
long calc(const char *text);
