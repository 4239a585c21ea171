package screen

# A here-document is data unless its reader runs it, so it is taken out of the script before that is read.
# One that never ends stays in, and is read as commands.
_without_documents(script) := {"text": text, "documents": documents} if {
	contains(script, "<<")
	lines := split(script, "\n")
	spans := _spans(lines)
	inside := {i | some span in spans; some i in numbers.range(span.opener + 1, span.end)}
	text := concat("\n", [line | some i, line in lines; not i in inside])
	documents := [{"reader": lines[span.opener], "body": concat("\n", array.slice(lines, span.opener + 1, span.end))} |
		some span in spans
		not span.opener in inside
	]
} else := {"text": script, "documents": []}

# Openers and closers are sorted by word and line. An opener's place among both, less its place
# among the openers, is the number of closers before it, which gives the next one without a search.
_spans(lines) := [{"opener": opener, "end": end} |
	some i, [word, opener] in openers
	[closed, end] := closers[places[[word, opener]] - i]
	closed == word
] if {
	openers := sort([[word, i] |
		some i, line in lines
		contains(line, "<<")
		[[_, word]] := regex.find_all_string_submatch_n(_opener, line, 1)
	])
	wanted := {word | some [word, _] in openers}
	closers := sort([[word, i] | some i, line in lines; word := trim_space(line); word in wanted])
	places := {marker: i | some i, marker in sort(array.concat(openers, closers))}
}

# Not in a comment or a quotation, except the "$(cat <<EOF that agents write commit messages with.
_opener := `^(?:[^'"#<]|<[^<]|'[^']*'|"[^"]*"|"\$\()*<<-? *['"\\]?([A-Za-z_][\w.-]*)`

_fed(document) := [document.body] if {
	regex.match(concat("", [`(?:^|[\s|;&(/])(?:`, _shell, `(?: +-\S+)* *(?:<<|$)|ssh )`]), document.reader)
} else := _spawned(document.body) if {
	regex.match(concat("", [`(?:^|[\s|;&(/])`, _interpreter, `(?: +-)? *<<`]), document.reader)
} else := _substitutions(regex.replace(document.body, `\\.|['"#]`, "")) if {
	regex.match(`<<-? *\w`, document.reader) # without quotes round the word, the shell expands the body
}
