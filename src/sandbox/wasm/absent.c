/* What takes the place of guest.c in a build without quickjs.wasm. */
#include "wasm/guest.h"

int guest_prepare(struct error *err)
{
	return error_set(
		err, ERR_NO_WASM,
		"this ranproof was built without its JavaScript engine; run scripts/build where npm can download it, or see docs/reference/wasm.md");
}

/* Never reached, since no process is ever prepared. */
void guest_main(int driver, const struct step *step)
{
	(void)driver;
	(void)step;
	abort();
}
