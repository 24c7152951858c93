# Makes an edit script into exact patches, one for each file, by finding where each hunk belongs.
# git would take the nearest of several places that match, which is a guess. Besides git's own
# lines, a script has these:
#
#   #file NUMBER PATH             starts a file
#   #hunk START                   a hunk; START is -1 if the patch did not say
#   #lines FIRST LAST [checked]   a suggestion; if checked, its "-" lines are what it expects
#
# A hunk that fits nowhere prints "CODE FILE HUNK", and exits with 3.
#
# All the hunks of a file are read before any is placed. Their lines are in sign[] and body[], where
# those of hunk h start at top_of[h].

BEGIN {
	MOST_GIT_HUNKS = 100
	# BusyBox's awk would end a line at a NUL, so there it is read as \001.
	HOLDS_NUL = length(sprintf("%c", 0))
}

function refuse(code) {
	print code, file, (first ? first : hunk)
	refused = 1
	exit 3
}

function quoted(text) {
	gsub(/'/, "'\"'\"'", text)
	return "'" text "'"
}

# Reads the file into line[1..lines], with their ends. The echo shows whether the last one has any.
function load(    command, text) {
	command = "test -f " quoted(path) " && { " (HOLDS_NUL ? "cat" : "tr '\\0' '\\1'")
	command = command " <" quoted(path) "; echo; }"
	split("", line)
	lines = 0
	while ((command | getline text) > 0)
		line[++lines] = text "\n"
	close(command)
	if (!lines)
		refuse("no_such_file")
	if ((line[lines] = text) == "")
		lines--
}

function bare(text) {
	sub(/\r?\n$/, "", text)
	return text
}

# Makes h the hunk that the other functions work on.
function select(h) {
	hunk = h
	top = top_of[h]
	bottom = top_of[h + 1] - 1
	old = old_of[h]
	start = start_of[h]
	first = h in last_of ? start : 0
	ends_file = h in ends_file_of
}

# Line i of the hunk, ending in CRLF if the file's lines do and the patch's do not.
function spelt(i) {
	return crlf && body[i] ~ /\n$/ ? bare(body[i]) "\r\n" : body[i] ""
}

function fits(at,    i) {
	if (at < free || at + old - 1 > lines || (!old && at > 1 && line[at - 1] !~ /\n$/))
		return 0
	for (i = top; i <= bottom; i++)
		if (sign[i] != "+" && line[at++] "" != spelt(i))
			return 0
	return !ends_file || at > lines
}

# The index finds all of a file's hunks in one pass, by the method of Aho and Corasick, so its cost
# does not depend on how often lines repeat. A node stands for the first old lines of some hunk, and
# node 0 for none.
#
#   child[NODE, LINE]            the node that has one more line
#   suffix[NODE]                 the longest other node that NODE ends with
#   node_of[2 * HUNK + CRLF]     the node of all the hunk's old lines, in that spelling
#   last_end[NODE], prior_end[NODE]   the last two lines of the file at which NODE ends

function advance(node, text) {
	for (; !((node, text) in child); node = suffix[node])
		if (!node)
			return 0
	return child[node, text]
}

# Adds a line of the hunk to `node`, and returns the longer one.
function extend(node, text,    key) {
	if (!child[key = node SUBSEP text]) {
		child[key] = ++nodes
		suffix[nodes] = node ? advance(suffix[node], text) : 0
	}
	return child[key]
}

# Takes one line from each hunk in turn, so that a node's suffix is always made before it.
function add_hunks(spellings,    count, kept, i, h, row, active, row_of) {
	for (h = hunk; h <= hunks; h++)
		if (old_of[h])
			row_of[active[++count] = h] = top_of[h]
	for (; count; count = kept) {
		kept = 0
		for (i = 1; i <= count; i++) {
			h = active[i]
			for (row = row_of[h]; row < top_of[h + 1] && sign[row] == "+"; row++)
				continue
			if (row == top_of[h + 1])
				continue
			for (crlf = 0; crlf < spellings; crlf++)
				node_of[2 * h + crlf] = extend(node_of[2 * h + crlf] + 0, spelt(row))
			row_of[active[++kept] = h] = row + 1
		}
	}
}

function note_end(node, at) {
	if (at > last_end[node]) {
		prior_end[node] = last_end[node]
		last_end[node] = at
	} else if (at > prior_end[node]) {
		prior_end[node] = at
	}
}

function build_index(    spelling, has_crlf, at, node) {
	split("", child)
	split("", node_of)
	nodes = 0
	for (at = free; at <= lines && !has_crlf; at++)
		has_crlf = line[at] ~ /\r\n$/
	spelling = crlf
	add_hunks(1 + has_crlf)
	crlf = spelling
	for (node = 0; node <= nodes; node++)
		last_end[node] = prior_end[node] = 0
	node = 0
	for (at = free; at <= lines; at++)
		if ((node = advance(node, line[at])))
			note_end(node, at)
	for (node = nodes; node; node--) {
		note_end(suffix[node], last_end[node])
		note_end(suffix[node], prior_end[node])
	}
	indexed = 1
}

# The line at which the hunk says it starts, or else the only one at which it can; or 0.
function search(    node) {
	if (start >= 0 && fits(start + !old))
		return start + !old
	if (ends_file)
		return fits(lines + 1 - old) ? lines + 1 - old : 0
	if (!old && fits(free + 1))
		refuse("ambiguous_hunk")
	if (!old)
		return fits(free) ? free : 0
	if (!indexed)
		build_index()
	if (!(node = node_of[2 * hunk + crlf]) || last_end[node] - old + 1 < free)
		return 0
	if (prior_end[node] - old + 1 >= free)
		refuse("ambiguous_hunk")
	return last_end[node] - old + 1
}

# Adds a line to the hunk that git will get.
function emit(mark, text) {
	pending[++pending_count] = mark text (text ~ /\n$/ ? "" : "\n\\ No newline at end of file\n")
	pending_old += mark != "+"
	pending_new += mark != "-"
	free += mark != "+"
}

# git looks first where the new lines are said to start.
function write_pending(    at, i) {
	at = free - pending_old
	printf "@@ -%d,%d +%d,%d @@\n", at, pending_old, at + growth, pending_new > out
	for (i = 1; i <= pending_count; i++)
		printf "%s", pending[i] > out
	growth += pending_new - pending_old
	pending_count = pending_old = pending_new = 0
}

# Joins what starts at `at` to the pending hunk, if the lines between can be written as they are.
function move_to(at) {
	while (pending_count && free < at) {
		if (HOLDS_NUL || !index(line[free], "\001"))
			emit(" ", line[free])
		else
			write_pending()
	}
	free = at
}

function place_hunk(    at, i) {
	crlf = 0
	if (!(at = search())) {
		crlf = 1
		at = search()
	}
	if (!at)
		refuse("context_mismatch")
	move_to(at)
	for (i = top; i <= bottom; i++)
		emit(sign[i], spelt(i))
}

function place_suggestion(last,    i, end, text) {
	if (last > lines)
		refuse("out_of_range")
	if (hunk in checked && old != last - first + 1)
		refuse("outdated")
	for (i = 0; i < old; i++)
		if (bare(line[first + i]) != bare(body[top + i]))
			refuse("outdated")
	end = line[first - (first > 1 && line[first] !~ /\n$/)] ~ /\r\n$/ ? "\r\n" : "\n"
	move_to(first)
	for (i = first; i <= last; i++)
		emit("-", line[i])
	for (i = top + old; i <= bottom; i++)
		if ((text = bare(body[i]) (i < bottom || line[last] ~ /\n$/ ? end : "")) != "")
			emit("+", text)
}

# git moves the rest of the file for each hunk that it applies, so many are joined into a few.
function place_all(    h, joined) {
	top_of[hunks + 1] = rows + 1
	joined = int(hunks / MOST_GIT_HUNKS) + 1
	free = 1
	growth = indexed = 0
	for (h = 1; h <= hunks; h++) {
		select(h)
		if (h == 1)
			load()
		if (first)
			place_suggestion(last_of[h])
		else
			place_hunk()
		if (h % joined == 0 || h == hunks)
			write_pending()
	}
	hunks = rows = 0
	split("", last_of)
	split("", checked)
	split("", ends_file_of)
}

/^#file / {
	place_all()
	if (out)
		close(out)
	file = $2
	path = "./" substr($0, length($1 " " $2 " ") + 1)
	out = sprintf("%s/%05d.%d", dir, ++files, file)
	next
}

/^#(hunk|lines) / {
	top_of[++hunks] = rows + 1
	start_of[hunks] = $2 + 0
	old_of[hunks] = 0
	if ($1 == "#lines")
		last_of[hunks] = $3 + 0
	if (NF == 4)
		checked[hunks] = 1
	next
}

!hunks {
	print > out
	next
}

/^\\/ {
	if (rows >= top_of[hunks])
		sub(/\n$/, "", body[rows])
	ends_file_of[hunks] = 1
	next
}

{
	sign[++rows] = substr($0, 1, 1)
	body[rows] = substr($0, 2) "\n"
	old_of[hunks] += sign[rows] != "+"
}

END {
	if (refused)
		exit 3
	place_all()
}
