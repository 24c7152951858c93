/* The tests that Mocha invents, which are named alike by all of its reporters. */
#pragma once

/* Where the title of a hook, or of an error outside any test, starts in `name`; or NULL. */
const char *mocha_find_stand_in(const char *name);
