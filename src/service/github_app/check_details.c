#include "github_app/check_details.h"

#include "base/text.h"

/* GitHub allows 20 characters for a label, and 40 for a description. */
static const struct {
	const char *identifier, *label, *description;
} buttons[] = {
	{ BUTTON_APPROVE, "Approve and run", "Run the tasks on this commit alone" },
	{ BUTTON_RERUN, "Re-run", "Run this again" },
	{ BUTTON_CANCEL, "Cancel", "Stop this run" },
	{ BUTTON_TRY, "Run it once", "Run the tasks as this file defines them" },
};

json_t *check_details_new(const char *conclusion, const char *title, const char *message,
			  const char *button)
{
	return json_pack("{s:s, s:s, s:o, s:s?}", "conclusion", conclusion, "title", title,
			 "message", json_from_text(message), "button", button);
}

json_t *check_buttons(const char *button)
{
	for (size_t i = 0; i < COUNT(buttons); i++)
		if (streq(buttons[i].identifier, button))
			return json_pack("[{s:s, s:s, s:s}]", "identifier", button, "label",
					 buttons[i].label, "description", buttons[i].description);
	return json_array();
}
