#include "cli/help.h"

#include "base/spelling.h"
#include "base/text.h"

#define SERVICE_NOTE "\nIt asks the service at RANPROOF_URL, with the token in RANPROOF_TOKEN.\n"

static const struct {
	const char *name, *summary, *manual;
} topics[] = {
	{ "run", "Run a command or tasks in a sandbox",
	  "Usage: ranproof run [SOURCE] [OPTIONS] (--task NAME... | --js CODE | -- ARGV...)\n"
	  "\n"
	  "Source:\n"
	  "  --dir PATH               a copy of this directory (default \".\")\n"
	  "  --repo OWNER/NAME        a repository on GitHub\n"
	  "  --ref REF                its branch, tag or commit (default: the default branch)\n"
	  "  --workspace ID           a workspace of the service's, whose files it changes\n"
	  "\n"
	  "Options:\n"
	  "  --task NAME              a task from .github/ranproof.yml; can be repeated\n"
	  "  --js CODE                JavaScript, which reaches the files through state.*\n"
	  "  --provider NAME          actions (the default for --repo), wasm (for --js), namespace,\n"
	  "                           docker or e2b\n"
	  "  --timeout 30s            limits, for each step\n"
	  "  --memory 64M\n"
	  "  --processes N\n"
	  "  --max-output 8M          how much of each stream to keep\n"
	  "  --allow-host HOST[:PORT] a host that it may reach; can be repeated\n"
	  "  --env K=V                can be repeated\n"
	  "  --stdin FILE             \"-\" for ranproof's own\n"
	  "  --json                   print the run as JSON, instead of its output\n"
	  "  --config FILE\n"
	  "\n"
	  "It exits with the command's code; 128+N for signal N, 137 at a memory or process\n"
	  "limit, 124 at a timeout, and 125 if ranproof could not do the job.\n"
	  "\n"
	  "Examples:\n"
	  "  ranproof run --task test\n"
	  "  ranproof run --js 'return await state.grep(\"main\", \"/src\")'\n"
	  "  ranproof run --timeout 10s -- sh -c 'make && ./a.out'\n"
	  "  GH_TOKEN=$(gh auth token) ranproof run --repo acme/calc --ref fix --task test\n" },
	{ "verify", "Try fixes against a baseline, and say which of them work",
	  "Usage: ranproof verify [SOURCE] [OPTIONS] --patch FILE... [--task NAME... | -- ARGV...]\n"
	  "\n"
	  "  --patch FILE   a fix, as a unified diff; \"-\" for standard input; can be repeated\n"
	  "  --repeats N    run every task N times, rather than only a failing one twice\n"
	  "\n"
	  "The source and the other options are those of `ranproof run`. Without a task or a\n"
	  "command, it runs the pull_request tasks of .github/ranproof.yml.\n"
	  "\n"
	  "It exits with 0 if every verdict is fixes or passes, 125 if any is inconclusive or\n"
	  "ranproof could not do the job, and otherwise 1.\n"
	  "\n"
	  "Examples:\n"
	  "  ranproof verify --patch a.patch --patch b.patch\n"
	  "  ranproof verify --repo acme/calc --ref refs/pull/7/head --patch a.patch -- make test\n" },
	{ "serve", "Start the service: the HTTP API and the GitHub App",
	  "Usage: ranproof serve [--config FILE]\n"
	  "\n"
	  "Example:\n"
	  "  RANPROOF_LISTEN=127.0.0.1:9000 ranproof serve --config /etc/ranproof/config.yml\n" },
	{ "token", "Create a token for the HTTP API",
	  "Usage: ranproof token create --name NAME --scope SCOPE... [--repo OWNER/NAME...]\n"
	  "                             [--config FILE]\n"
	  "\n"
	  "Scopes: tasks (named tasks only), exec (any command), exec:ask (any command, once\n"
	  "it is approved), approve (others' requests), admin (everything).\n"
	  "The token is printed once, and only its digest is stored.\n"
	  "\n"
	  "Example:\n"
	  "  ranproof token create --name review-bot --scope tasks --repo 'acme/*'\n" },
	{ "init", "Prepare a repository",
	  "Usage: ranproof init [--dir PATH]\n"
	  "       ranproof init --dispatch [--dir PATH] [--config FILE]\n"
	  "\n"
	  "Writes .github/ranproof.yml, unless there is one, with tasks for what it finds: npm,\n"
	  "pnpm, Yarn, Python, Cargo, Go, Maven, CMake or Make.\n"
	  "\n"
	  "--dispatch writes the workflow and the supervisor instead. ranproof then dispatches\n"
	  "that workflow rather than pushing one, and needs no write access to your code.\n" },
	{ "doctor", "Find out what works here, and how to fix what does not",
	  "Usage: ranproof doctor [--repo OWNER/NAME] [--config FILE]\n"
	  "\n"
	  "Tries a real sandbox, and the App's key. With --repo it also checks permissions and\n"
	  "branch rules, and then runs one short job on that repository's Actions.\n" },
	{ "conform", "Put a provider through the result contract",
	  "Usage: ranproof conform --provider NAME [--repo OWNER/NAME] [--json] [--config FILE]\n"
	  "\n"
	  "Runs each case on that provider, from this machine, and prints a table. It exits with\n"
	  "1 if one fails. With --repo, which actions needs, each case checks that repository out.\n" },
	{ "runs", "List recent runs", "Usage: ranproof runs [--limit N] [--json]\n" SERVICE_NOTE },
	{ "logs", "Print a run's output, following it until it ends",
	  "Usage: ranproof logs RUN\n" SERVICE_NOTE },
	{ "cancel", "Cancel a run", "Usage: ranproof cancel RUN\n" SERVICE_NOTE },
	{ "mcp", "Serve a coding agent over the Model Context Protocol",
	  "Usage: ranproof mcp [--scope tasks|exec] [--repo OWNER/NAME...] [--config FILE]\n"
	  "\n"
	  "Speaks MCP on standard input and output. With RANPROOF_URL and RANPROOF_TOKEN it\n"
	  "relays to that service. Otherwise it needs none, and reaches only each --repo.\n" },
	{ "approve", "List the runs that await approval, or decide on one",
	  "Usage: ranproof approve [RUN [--deny] [--yes]]\n"
	  "\n"
	  "Shows exactly what would run. At a terminal it then asks, unless --yes.\n" SERVICE_NOTE },
	{ "workspace", "Keep files on the service from one run to the next",
	  "Usage: ranproof workspace ACTION ...\n"
	  "\n"
	  "  create [--repo OWNER/NAME [--ref REF]]   print the new workspace's id\n"
	  "  list\n"
	  "  delete ID\n"
	  "  ls ID [PATH]\n"
	  "  get ID PATH                 a file, to standard output\n"
	  "  put ID PATH [FILE]          from FILE, or standard input\n"
	  "  rm ID PATH                  a file, or a directory and all in it\n"
	  "  diff ID                     what has changed, as a git patch\n"
	  "  upload ID (DIR | ARCHIVE)   a directory or a tar archive; \"-\" for standard input\n"
	  "  download ID                 a tar archive, to standard output\n"
	  "\n"
	  "create, list and ls take --json. Run in one with `ranproof run --workspace ID`.\n" SERVICE_NOTE },
	{ "runner", "Run the service's local sandboxes, as a separate user",
	  "Usage: ranproof runner --socket PATH --state-dir DIR [--client-uid N] [--pool N]\n"
	  "                       [--toolchain DIR...] [--env K=V...] [--path DIR...]\n"
	  "                       [--allow-rlimits] [--log-level LEVEL]\n"
	  "                       [--plugin NAME=WORD...] [--plugin-timeout 5m]\n"
	  "\n"
	  "`ranproof serve` starts its own, unless sandbox.runner_socket is set.\n" },
};

void help_overview(FILE *out)
{
	fputs("ranproof runs untrusted commands, and says truthfully what happened.\n\n"
	      "Usage: ranproof COMMAND [OPTIONS]\n\n",
	      out);
	for (size_t i = 0; i < COUNT(topics); i++)
		fprintf(out, "  %-9s %s\n", topics[i].name, topics[i].summary);
	fputs("\n`ranproof COMMAND --help` says more.\n", out);
}

int help_command(const char *name, FILE *out, struct error *err)
{
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	for (size_t i = 0; i < COUNT(topics); i++) {
		if (streq(topics[i].name, name)) {
			if (out)
				fprintf(out, "%s.\n\n%s", topics[i].summary, topics[i].manual);
			return 0;
		}
		list_add(&known, topics[i].name);
	}
	hint = spelling_hint(name, &known);
	return error_set(err, "usage", "unknown command '%s'; %s", name, hint);
}
