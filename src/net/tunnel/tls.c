#include "tunnel/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <string.h>

#include "tunnel/tcp.h"

static int check_own_identity(const char *path, const struct tunnel_identity *identity,
			      enum role role, struct error *err)
{
	if (!certificate_has_role(identity->certificate, role))
		return error_set(
			err, ERR_INVALID_CONFIG,
			"'%s' is not the identity of %s, whose certificate is for %s alone", path,
			role == ROLE_SERVICE ? "a service" : "a runner",
			role == ROLE_SERVICE ? "clientAuth" : "serverAuth");
	if (sk_X509_num(identity->authorities) <= 0)
		return error_set(err, ERR_INVALID_CONFIG,
				 "'%s' trusts nobody; add the authority's certificate at its end",
				 path);
	return 0;
}

static int verify_peer(int trusted, X509_STORE_CTX *store)
{
	const SSL *tls = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());

	if (!trusted || certificate_has_role(X509_STORE_CTX_get0_cert(store),
					     SSL_is_server(tls) ? ROLE_SERVICE : ROLE_RUNNER))
		return trusted;
	X509_STORE_CTX_set_error(store, X509_V_ERR_INVALID_PURPOSE);
	return 0;
}

static bool configure_context(SSL_CTX *context, const struct tunnel_identity *identity)
{
	for (int i = 0; i < sk_X509_num(identity->authorities); i++)
		if (!X509_STORE_add_cert(SSL_CTX_get_cert_store(context),
					 sk_X509_value(identity->authorities, i)))
			return false;
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, verify_peer);
	SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN | SSL_MODE_RELEASE_BUFFERS);
	return SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
	       SSL_CTX_set_num_tickets(context, 0) &&
	       SSL_CTX_use_certificate(context, identity->certificate) &&
	       SSL_CTX_use_PrivateKey(context, identity->key);
}

int tls_context_new(const char *path, enum role role, SSL_CTX **context, struct error *err)
{
	auto_identity struct tunnel_identity identity = { 0 };

	if (identity_load(path, &identity, err) < 0 ||
	    check_own_identity(path, &identity, role, err) < 0)
		return -1;
	*context = SSL_CTX_new(TLS_method());
	if (*context && configure_context(*context, &identity))
		return 0;
	SSL_CTX_free(steal(*context));
	return error_set(err, ERR_INVALID_CONFIG, "cannot use '%s': %s", path, tls_reason());
}

SSL *tls_new(SSL_CTX *context, int fd, const char *runner)
{
	SSL *tls = SSL_new(context);
	BIO *bio = BIO_new_socket(fd, BIO_CLOSE);

	/* These fail only for want of memory; see base/mem.h. */
	if (!tls || !bio ||
	    (runner && !X509_VERIFY_PARAM_set1_host(SSL_get0_param(tls), runner, 0)))
		abort();
	SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
	SSL_set_bio(tls, bio, bio);
	(runner ? SSL_set_connect_state : SSL_set_accept_state)(tls);
	/* Otherwise SSL_get_error() could report an error that another library left queued. */
	ERR_clear_error();
	return tls;
}

short tls_wants(const SSL *tls, int result)
{
	int why = SSL_get_error(tls, result);

	return (short)(why == SSL_ERROR_WANT_READ    ? POLLIN
		       : why == SSL_ERROR_WANT_WRITE ? POLLOUT
						     : 0);
}

static int report_tls_failure(const SSL *tls, struct error *err)
{
	long verdict = SSL_get_verify_result(tls);
	bool alerted = ERR_GET_REASON(ERR_peek_error()) > SSL_AD_REASON_OFFSET;
	const char *reason = tls_reason();

	if (verdict == X509_V_ERR_HOSTNAME_MISMATCH)
		return error_set(err, ERR_TLS_FAILED, "its certificate is another runner's");
	if (verdict != X509_V_OK)
		return error_set(err, ERR_TLS_FAILED, "its certificate is not trusted: %s",
				 X509_verify_cert_error_string(verdict));
	return error_set(err, ERR_TLS_FAILED, "%s: %s", alerted ? "it refused us" : "TLS failed",
			 reason);
}

/* Returns 0 once the call that gave `result` is worth making again. */
static int await_retry(SSL *tls, int result, int64_t deadline, struct error *err)
{
	short event = tls_wants(tls, result);

	return event ? tcp_await(SSL_get_fd(tls), event, deadline, err)
		     : report_tls_failure(tls, err);
}

int tls_handshake(SSL *tls, int64_t deadline, struct error *err)
{
	for (int result; (result = SSL_do_handshake(tls)) <= 0;)
		if (await_retry(tls, result, deadline, err) < 0)
			return -1;
	return 0;
}

int tls_send_line(SSL *tls, const char *line, int64_t deadline, struct error *err)
{
	auto_free char *text = xasprintf("%s\n", line);

	for (int result; (result = SSL_write(tls, text, (int)strlen(text))) <= 0;)
		if (await_retry(tls, result, deadline, err) < 0)
			return -1;
	return 0;
}

int tls_receive_line(SSL *tls, char line[TLS_MAX_LINE], int64_t deadline, struct error *err)
{
	for (size_t len = 0; len < TLS_MAX_LINE; len++) {
		for (int result; (result = SSL_read(tls, line + len, 1)) <= 0;)
			if (await_retry(tls, result, deadline, err) < 0)
				return -1;
		if (line[len] == '\n') {
			line[len] = '\0';
			return 0;
		}
	}
	return error_set(err, ERR_TLS_FAILED, "it sent too long a line");
}

void tls_release(SSL **tls)
{
	SSL_free(steal(*tls));
}
