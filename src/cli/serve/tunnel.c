/* `ranproof tunnel`: holds the key and speaks TLS, so that the runner beside it need do neither. */
#include "tunnel/tunnel.h"

#include "api/listen.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "serve/commands.h"
#include "serve/lockdown.h"

#define DEFAULT_ADDRESS "0.0.0.0:7443"
#define DEFAULT_GRACE (20 * SECOND)

static void settings_release(struct tunnel_settings *settings)
{
	SSL_CTX_free(settings->context);
	close_fd(&settings->interrupt);
}

int tunnel_command(int argc, char **argv, struct error *err)
{
	auto_with(settings_release) struct tunnel_settings settings = { .interrupt = -1,
									.grace = DEFAULT_GRACE };
	auto_free char *address = NULL, *socket_path = NULL, *identity = NULL, *url = NULL;
	const struct flag flags[] = {
		{ "identity", FLAG_TEXT, &identity },
		{ "socket", FLAG_TEXT, &socket_path },
		{ "listen", FLAG_TEXT, &address },
		{ "grace", FLAG_DURATION, &settings.grace },
		{ NULL },
	};
	auto_close int listener = -1;

	if (flags_parse(argc, argv, flags, NULL, err) < 0)
		return -1;
	if (!identity || !socket_path)
		return error_set(err, ERR_USAGE,
				 "--identity and --socket are required; see --help");
	settings.socket_path = socket_path;
	interrupt_block();
	if ((settings.interrupt = interrupt_descriptor()) < 0)
		return error_sys(err, "cannot watch for signals");
	allow_many_descriptors();
	if (tls_context_new(identity, ROLE_RUNNER, &settings.context, err) < 0 ||
	    listen_on(address ? address : DEFAULT_ADDRESS, &listener, &url, err) < 0 ||
	    lockdown(err) < 0)
		return -1;
	log_info("listening", "address", after_prefix(url, "http://"), "version", RANPROOF_VERSION);
	return tunnel_serve(&settings, &listener, err);
}
