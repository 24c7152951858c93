# Makes an edit script into exact patches, one for each file, by finding where each hunk belongs.
# git would take the nearest of several places that match, which is a guess. Besides git's own
# lines, a script has these:
#
#   #file NUMBER PATH             starts a file
#   #hunk START                   a hunk; START is -1 if the patch did not say
#   #lines FIRST LAST [checked]   a suggestion; if checked, its "-" lines are what it expects
#
# A hunk that fits nowhere prints "CODE FILE HUNK", and exits with 3.

function refuse(code) {
	print code, file, (first ? first : hunks)
	refused = 1
	exit 3
}

function quoted(text) {
	gsub(/'/, "'\"'\"'", text)
	return "'" text "'"
}

# Reads the file into line[1..lines], with their ends. An RS of "\n" would hide a missing one.
function load(    text, piece, pieces, i) {
	if (system("test -f " quoted(path)))
		refuse("no_such_file")
	RS = "\001"
	while ((getline piece < path) > 0)
		text = pieces++ ? text RS piece : piece
	close(path)
	RS = "\n"
	lines = split(text, line, "\n")
	for (i = 1; i < lines; i++)
		line[i] = line[i] "\n"
	if (lines && line[lines] == "")
		lines--
	loaded = 1
}

function bare(text) {
	sub(/\r?\n$/, "", text)
	return text
}

# Line i of the hunk, ending in CRLF if the file's lines do and the patch's do not.
function spelt(i) {
	return crlf && body[i] ~ /\n$/ ? bare(body[i]) "\r\n" : body[i] ""
}

function fits(at,    i) {
	if (at < free || at + old - 1 > lines || (!old && at > 1 && line[at - 1] !~ /\n$/))
		return 0
	for (i = 1; i <= size; i++)
		if (sign[i] != "+" && line[at++] "" != spelt(i))
			return 0
	return !ends_file || at > lines
}

# The line at which the hunk says it starts, or else the only one at which it can; or 0.
function search(    at, found) {
	if (start >= 0 && fits(start + !old))
		return start + !old
	for (at = free; at <= lines + 1; at++) {
		if (!fits(at))
			continue
		if (found)
			refuse("ambiguous_hunk")
		found = at
	}
	return found
}

function emit(mark, text) {
	printf "%s%s%s", mark, text, (text ~ /\n$/ ? "" : "\n\\ No newline at end of file\n") > out
}

# git looks first where the new lines are said to start.
function emit_range(at) {
	printf "@@ -%d,%d +%d,%d @@\n", at, old, at + growth, new > out
	growth += new - old
	free = at + old
}

function place_hunk(    at, i) {
	crlf = 0
	if (!(at = search())) {
		crlf = 1
		at = search()
	}
	if (!at)
		refuse("context_mismatch")
	emit_range(at)
	for (i = 1; i <= size; i++)
		emit(sign[i], spelt(i))
}

function place_suggestion(    i, end) {
	if (last > lines)
		refuse("out_of_range")
	if (checked && old != last - first + 1)
		refuse("outdated")
	for (i = 1; i <= old; i++)
		if (bare(line[first + i - 1]) != bare(body[i]))
			refuse("outdated")
	end = line[first - (first > 1 && line[first] !~ /\n$/)] ~ /\r\n$/ ? "\r\n" : "\n"
	for (i = old + 1; i <= size; i++)
		body[i] = bare(body[i]) (i < size || line[last] ~ /\n$/ ? end : "")
	if (new && body[size] == "") {
		size--
		new--
	}
	old = last - first + 1
	emit_range(first)
	for (i = first; i <= last; i++)
		emit("-", line[i])
	for (i = size - new + 1; i <= size; i++)
		emit("+", body[i])
}

function place() {
	if (open && !loaded)
		load()
	if (open && first)
		place_suggestion()
	else if (open)
		place_hunk()
	open = size = old = new = first = ends_file = 0
}

/^#file / {
	place()
	if (out)
		close(out)
	file = $2
	path = "./" substr($0, length($1 " " $2 " ") + 1)
	out = sprintf("%s/%05d.%d", dir, ++files, file)
	loaded = hunks = growth = 0
	free = 1
	next
}

/^#(hunk|lines) / {
	place()
	open = ++hunks
	start = $2 + 0
	first = $1 == "#lines" ? $2 + 0 : 0
	last = $3 + 0
	checked = NF == 4
	next
}

!open {
	print > out
	next
}

/^\\/ {
	sub(/\n$/, "", body[size])
	ends_file = 1
	next
}

{
	sign[++size] = substr($0, 1, 1)
	body[size] = substr($0, 2) "\n"
	old += sign[size] != "+"
	new += sign[size] != "-"
}

END {
	if (refused)
		exit 3
	place()
}
