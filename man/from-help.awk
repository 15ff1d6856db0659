# Turns --help texts into roff, and prints the file `template` with them in its marked places.
# A line `@ COMMAND` comes before each text. A text has usage lines, paragraphs, and lists: a
# heading that ends in a colon, then indented entries whose columns are two or more spaces apart.

function escape(text,  parts, count, i) {
	count = split(text, parts, /\\/)
	text = parts[1]
	for (i = 2; i <= count; i++)
		text = text "\\e" parts[i]
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	gsub(/~/, "\\(ti", text)
	return text
}

# Sets `code` in bold.
function sentence(text) {
	text = escape(text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	return "\\&" text "\n"
}

# What is typed as it stands is bold, and a PLACEHOLDER is in italics.
function syntax(text,  words, count, i, roff) {
	count = split(text, words, " ")
	for (i = 1; i <= count; i++)
		roff = roff (i > 1 ? " " : "") \
			(words[i] ~ /^\[?[A-Z]/ ? "\\fI" : "\\fB") escape(words[i]) "\\fR"
	return roff "\n"
}

function entry(line,  columns, count, i, roff) {
	count = split(line, columns, /  +/)
	roff = ".TP\n" syntax(columns[1])
	for (i = 2; i <= count; i++)
		roff = roff (i > 2 ? ".br\n" : "") sentence(columns[i])
	return roff
}

# A list that several commands share is printed once.
function end_list() {
	if (heading == "")
		return
	commands = commands ".PP\n" sentence(heading)
	if (list in first_with)
		commands = commands "as for \\fB" first_with[list] "\\fR.\n"
	else
		commands = commands list
	if (!(list in first_with))
		first_with[list] = command
	heading = list = ""
}

/^@ / {
	end_list()
	command = $2
	commands = commands ".SS " escape(command) "\n"
	next
}

/^(Usage:|      ) truestack / && heading == "" {
	sub(/^Usage:/, "")
	synopsis = synopsis syntax($0)
	commands = commands syntax($0) ".br\n"
	next
}

/^$/ {
	end_list()
	in_paragraph = 0
	next
}

/^[^ ].*:$/ {
	end_list()
	heading = $0
	in_paragraph = 0
	next
}

/^ / && heading != "" {
	goes_on = /^        /
	sub(/^ +/, "")
	list = list (goes_on ? sentence($0) : entry($0))
	next
}

{
	end_list()
	commands = commands (in_paragraph ? "" : ".PP\n") sentence($0)
	in_paragraph = 1
}

END {
	end_list()
	while ((getline line < template) > 0) {
		if (line == "@SYNOPSIS@")
			printf ".nf\n%s.fi\n", synopsis
		else if (line == "@COMMANDS@")
			printf "%s", commands
		else
			print line
	}
}
