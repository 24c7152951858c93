#include "github/installations.h"

#include "base/log.h"
#include "github/auth.h"
#include "github/repo.h"
#include "job/names.h"

static void add_repos(const json_t *page, int64_t installation, struct list *repos)
{
	const json_t *each;
	size_t i;

	json_array_foreach(json_at(page, "repositories"), i, each) {
		auto_repo struct repo repo = {
			.github = NULL,
			.id = json_number_at(each, "id"),
			.installation = installation,
			.name = xstrdup(json_text_at(each, "full_name")),
		};
		auto_free char *saved = NULL;

		if (!is_repo_name(repo.name) || json_flag_at(each, "archived"))
			continue;
		saved = repo_save(&repo);
		list_add(repos, saved);
	}
}

static int list_repos(struct github *github, int64_t installation, struct list *repos,
		      struct error *err)
{
	auto_repo struct repo all = {
		.github = github,
		.id = 0,
		.installation = installation,
		.name = xstrdup("*"),
	};
	auto_free char *token = NULL, *url = xasprintf("%s/installation/repositories?per_page=100",
						       github->api_url);

	if (auth_token(&all, ACCESS_LIST, &token, err) < 0)
		return -1;
	while (url) {
		auto_reply struct http_reply reply = { 0 };
		auto_json json_t *page = NULL;

		if (call_github(github, &(struct github_call){ "GET", url, token, installation },
				&reply, err) < 0 ||
		    call_reply_json(&reply, &page, err) < 0) {
			if (error_is(err, ERR_GITHUB_UNAUTHORIZED))
				auth_refused(github, token);
			return -1;
		}
		add_repos(page, installation, repos);
		free(url);
		url = call_next_page(&reply);
	}
	return 0;
}

int installations_repos(struct github *github, struct list *repos, struct error *err)
{
	auto_free char *url = xasprintf("%s/app/installations?per_page=100", github->api_url);

	while (url) {
		auto_json json_t *page = NULL;
		const json_t *each;
		size_t i;

		if (auth_page_as_app(github, &url, &page, err) < 0)
			return -1;
		json_array_foreach(page, i, each)
			if (!json_text_at(each, "suspended_at") &&
			    list_repos(github, json_number_at(each, "id"), repos, err) < 0)
				log_warning(err->message, "code", err->code, "account",
					    json_text_at(each, "account.login"));
	}
	return 0;
}
