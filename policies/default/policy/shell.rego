package screen

# Reads shell scripts far enough to tell a command from a mention of one. A script becomes a list
# of pipelines, each a line of unquoted words with one space between them. Within a word, the
# characters that would confuse a pattern are swapped for these stand-ins.

_stand_ins := {" ": "␣", "\t": "␉", "\n": "␤", "|": "¦", ">": "›", "<": "‹"}

_restored(word) := strings.replace_n({stand_in: plain | some plain, stand_in in _stand_ins}, word)

# Rego has no recursion, so scripts within scripts are followed to a fixed depth.
_parsed := (_outer | _inner) | (_innermost | _nested(_innermost))

_outer contains _parse(script) if some script in _scripts

_inner := _nested(_outer)

_innermost := _nested(_inner)

_nested(parents) := {_parse(script) | some parent in parents; some script in parent.scripts}

_pipelines contains pipeline if {
	some script in _parsed
	some pipeline in script.pipelines
}

_commands contains command if {
	some pipeline in _pipelines
	some command in split(pipeline, " | ")
}

_parse(script) := object.union(source, {"pipelines": pipelines, "scripts": scripts}) if {
	source := _without_documents(_with_slashes(concat("", [script, "\n"])))
	tokens := regex.find_n(_token, strings.replace_n(_respellings, source.text), -1)
	lines := split(replace(concat(" ", [_plain(token) | some token in tokens]), "| \n", "|"), "\n")
	pipelines := [_unwrapped(line) | some line in lines; trim_space(line) != ""]
	substituted := {inner | some token in tokens; some inner in _substitutions(token)}
	passed := {inner | some pipeline in pipelines; some inner in _passed_on(pipeline)}
	scripts := (substituted | passed) | {inner | some document in source.documents; some inner in _fed(document)}
}

_respellings := {"\\\n": "", "${IFS}": " ", ".exe ": " ", ".exe'": "'"}

# A backslash in a Windows path escapes nothing. A path is taken with what ends it, so that none starts another.
_with_slashes(script) := strings.replace_n(
	{path: replace(path, `\`, "/") | some path in regex.find_n(_windows_path, script, -1)},
	script,
)

_windows_path := `(?:\b[A-Z]:|USERPROFILE%?)\\[^\s"']*[\s"']`

_token := concat("|", [
	`#.*|\d?>&[\d-]|[&\d]?>[>|]?|<<<|<<-?|<|\|[|&]?`,
	concat("", [`(?:`, _quotation, `|\$\{[^\s}]*\}|`, _substitution, `|[^\s;&|()<>\x60'"\\])+`]),
	`[;&()\n]`,
])

_quotation := `\$?'[^']*'|"(?:[^"\\]|\\(?s:.))*"|\\.`

_substitution := `\$\([^()]*\)|\x60[^\x60]*\x60`

_plain(token) := token if {
	regex.match(`^[^\s;&|()#'"\\\x60]+$|^(?:\||[&\d]?>.*)$`, token)
} else := "|" if {
	token == "|&"
} else := "\ncd .\n" if {
	token == ")" # a subshell's directory ends with it
} else := "\n" if {
	regex.match(`^(?:#|[;&(\n]$|\|\|$)`, token)
} else := strings.replace_n(_stand_ins, concat("", [_unquoted(piece) |
	some piece in regex.find_n(concat("", [_quotation, `|[^'"\\$]+|\$`]), token, -1)
]))

_unquoted(piece) := trim(trim_prefix(piece, "$"), "'") if {
	regex.match(`^\$?'`, piece)
} else := regex.replace(piece, `^"|\\([$"\\\x60])|"$`, "$1") if {
	startswith(piece, `"`)
} else := trim_prefix(piece, `\`)

_substitutions(token) := [regex.replace(inner, `^\$\(|^\x60|.$`, "") |
	some inner in regex.find_n(_substitution, expanded, -1)
] if {
	regex.match(`^(?:[^#](?s:.*))?(?:\$\(|\x60)`, token)
	expanded := regex.replace(token, `("(?:[^"\\]|\\(?s:.))*")|'[^']*'`, "$1")
	not regex.match(`\\[$\x60]`, expanded)
}

# Each command of a pipeline from its program on: no sudo, variables or directory before it.
_unwrapped(line) := concat(" | ", [regex.replace(trim_space(command), _wrappers, "") |
	some command in split(line, " | ")
])

_wrappers := concat("", [
	`^(?:(?:\w+=\S*|\d?[<>]+ \S+|(?:\S*/)?(?:`, concat("|", _wrapper_shapes), `)) +)*`,
	`(?:[^\s␣]*/)?`,
])

_wrapper_shapes := [
	`[{!]|if|then|elif|else|while|until|do|function \S+`,
	`(?:sudo|doas|pkexec)(?: (?:-[A-Za-z]*[ugpCDRT]|--user|--group) \S+| -\S+)*`,
	`(?:env|xargs)(?: -[uCILPnd] \S+| -\S*)*`,
	`(?:timeout|nice|ionice|watch|stdbuf)(?: -s \S+| -\S+| \d\S*)*`,
	`(?:command|builtin|exec|nohup|time|setsid|busybox|strace|npx|bunx|wsl)(?: -[^vV]\S*)*`,
	`(?:systemd-run|nsenter|unshare|screen)(?: -[tS] \S+| -\S+)*|adb shell`,
	`(?:chroot|flock|sshpass)(?: -\S+)* \S+`,
	`(?:bundle|pnpm|npm|yarn) (?:exec|dlx)|(?:uv|poetry|pipenv) run|uvx|python[\d.]* -m`,
	`(?:docker|podman)(?:[ -]compose)? (?:exec|run)(?: (?:-[euvwp]|--(?:env|user|volume|workdir|name)) \S+| -\S+)* \S+`,
	`(?:kubectl|oc)(?: \S+)*? exec(?: \S+)*? --`,
]

_shell := `(?:ba|z|da|k|a|fi)?sh`

_interpreter := `(?:python[\d.]*|node|perl|ruby|php)`

# The scripts that a pipeline hands to another shell.
_passed_on(pipeline) := [script |
	not regex.match(`^(?:echo|printf|grep|rg) [^|]*$`, pipeline)
	some carrier in _carriers
	regex.match(carrier.pattern, pipeline)
	some [_, words] in regex.find_all_string_submatch_n(carrier.pattern, pipeline, -1)
	some script in _carried(carrier.as, _restored(words))
]

_script_option := `(?: [^\s|]+)*? (?:-[a-z]*c[a-z]*|--command|<<<)(?: --)? (\S+)`

_carriers := [
	{"as": "script", "pattern": concat("", [`(?:^|[ /])(?:`, _shell, `|su|runuser|vagrant)`, _script_option])},
	{"as": "script", "pattern": `(?:^|\| )(?:eval|ssh(?: -[bcEFiJlLopR] \S+| -\S+)* \S+) ([^|]+)`},
	{"as": "script", "pattern": `(?i)^(?:cmd|powershell|pwsh)(?: \S+)*? (?:/c|-c|-command) ([^|]+)`},
	{"as": "script", "pattern": concat("", [`^(?:echo|printf)(?: -\w+)* ([^|]+) \| `, _shell, `\b`])},
	{"as": "script", "pattern": `^([^\s=]*␣\S*)$`}, # as in watch 'rm …' or env -S 'rm …'
	{"as": "script", "pattern": `^(?:trap|tmux send(?:-keys)?(?: -t \S+)?) (\S+)`},
	{"as": "script", "pattern": `^find .* -exec(?:dir)? ([^;+]+)`},
	{"as": "base64", "pattern": concat("", [`^(?:echo|printf)(?: -\w+)* (\S+) \| base64 -\S+ \| `, _shell, `\b`])},
	{"as": "operands", "pattern": `^(?:echo|ls) ([^|]+) \| rm -[a-z]*[rR][a-z]*$`},
	{"as": "code", "pattern": concat("", [`^(?:`, _interpreter, `(?: -\S+)* -[cer]|awk) (\S+)`])},
]

_carried("script", text) := [text]

_carried("base64", text) := [base64.decode(text)] if {
	regex.match(`^[A-Za-z0-9+/]*={0,2}$`, text)
	base64.is_valid(text)
}

_carried("operands", text) := [concat(" ", ["rm -r", text])]

_carried("code", text) := _spawned(text)

# The commands that a program in another language plainly runs.
_spawned(code) := array.concat(
	[concat("", [double, single, replace(argv, ",", " "), escaped]) |
		some [_, double, single, argv, escaped] in regex.find_all_string_submatch_n(_spawn, code, -1)
	],
	[concat(" ", ["rm -r", path]) | some [_, path] in regex.find_all_string_submatch_n(_remove_tree, code, -1)],
) if {
	regex.match(`system|popen|subprocess|exec|rmtree|rmSync|rm_rf|(?m:^!)`, code)
}

_spawn := concat("", [
	`\b(?:(?:system|popen|subprocess\.\w+|exec(?:Sync)?)\(|system )\s*`,
	`(?:"([^"\n]*)"|'([^'\n]*)'|\[([^\]\n]*)\])|(?m:^!(.*))`,
])

_remove_tree := `\b(?:rmtree|rmSync|rm_rf)\((?:os\.path\.expanduser\()?["']([^"'\s]+)["']`
