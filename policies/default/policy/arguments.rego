package screen

# What a tool call would run, found by the names that agents give their arguments.
# Any other argument is data, so a file or a message may mention any command.

default _tool := ""

_tool := lower(input.snapshot.tool_call.name) if is_string(input.snapshot.tool_call.name)

# Some hosts pass the arguments as the model wrote them, in JSON text.
_arguments := json.unmarshal(input.policy_target.value) if {
	is_string(input.policy_target.value)
	json.is_valid(input.policy_target.value)
} else := input.policy_target.value

# Each object among the arguments, at any depth. A lone value is the tool's input.
_objects := [node | walk(_named, [_, node]); is_object(node)]

_named := _arguments if {
	is_object(_arguments)
} else := {"input": _arguments}

_given[role] contains value if {
	some node in _objects
	some key, value in node
	some role in _roles(replace(lower(key), "_", ""))
}

_roles(key) := {"shell", "sql"} if {
	key in {"command", "commands", "cmd", "script", "code", "input", "text"}
	_database_tool
} else := {"shell", "list"} if {
	key in {"commands", "cmds"}
} else := {"shell"} if {
	regex.match(`(?:command|cmd)(?:line)?$|^(?:script|argv)$`, key)
} else := {"sql"} if {
	key in {"sql", "sqlquery", "sqlstatement", "sqlstatements", "statement", "statements", "stmt"}
} else := {"query"} if {
	key in {"query", "queries", "querystring"}
} else := {"directory"} if {
	key in {"cwd", "workdir", "directory", "workingdirectory"}
} else := {"shell", "code"} if {
	key in {"code", "input", "text", "chars", "keystrokes", "args"}
	regex.match(`bash|shell|terminal|exec|command|stdin|^z?sh$`, _tool)
	not _other_language
} else := {"code"} if {
	key in {"code", "input"}
	regex.match(`python|repl(?:\b|_)|interpreter|code|exec`, _tool)
}

_other_language if regex.match(`python|node|script$|jupyter`, _tool)

_other_language if regex.match(`"(?i:python|javascript|typescript)`, json.marshal(_named.language))

_database_tool if regex.match(`sql|postgres|database|mongo|redis|snowflake|bigquery|(?:^|[_.-])db(?:$|[_.-])`, _tool)

_scripts contains text if {
	some value in _given.shell
	some text in _texts(value)
	not startswith(text, "*** Begin Patch") # Codex sends a patch as a command
}

_scripts contains text if {
	some list in _given.list
	some text in list
	is_string(text)
}

# The working directory matters only where a relative path would be a vital one.
_scripts contains concat("\n", [_quoted(["cd", directory]), script]) if {
	some directory in _given.directory
	is_string(directory)
	regex.match(_system, _normal(directory))
	some script in _given.shell
	is_string(script)
}

_scripts contains _quoted(argv) if {
	some value in _given.shell
	some argv in array.concat([value], [inner | some inner in value])
	is_array(argv)
}

_scripts contains concat(" ", [_program(node), _tail(args)]) if {
	some node in _objects
	some args in object.filter(node, {"args", "arguments"})
}

_scripts contains script if {
	some value in _given.code
	some code in _texts(value)
	some script in _spawned(code)
}

_queries contains text if {
	walk(_given.sql, [_, text])
	is_string(text)
}

_queries contains text if {
	walk(_given.query, [_, text])
	is_string(text)
	_is_for_a_database(text)
}

# "drop table syntax" is a fair thing to search for, and "delete from cart" to ask.
_is_for_a_database(text) if {
	_database_tool
} else if {
	not regex.match(`search|grep|find|lookup|docs|knowledge|fetch|browse|retriev`, _tool)
	regex.match(`^\S*(?:query|exec|run)|;|[A-Z]{4}`, concat(" ", [_tool, text]))
}

# An array is a list of texts, unless it starts with the bare name of a program.
_texts(value) := [value] if {
	is_string(value)
} else := [text | some text in value; is_string(text)] if {
	is_string(value[0])
	contains(value[0], " ")
}

_program(node) := names[0] if {
	names := [name | some name in object.filter(node, {"command", "cmd", "program", "executable"}); is_string(name)]
} else := _tool if {
	_tool in {"git", "kubectl", "docker", "terraform", "helm", "aws", "gcloud", "az", "gh", "npm", "rm"}
}

_tail(args) := args if is_string(args)

_tail(args) := _quoted(args) if is_array(args)

_quoted(argv) := concat(" ", [concat("", ["'", replace(word, "'", `'\''`), "'"]) | some word in argv; is_string(word)])

# An agent that read a file with a secret masked must not save it that way.
_hazards contains "mask" if {
	object.filter(_named, {"path", "file_path", "filePath", "filename"}) != {}
	some node in _objects
	some text in object.filter(node, {"content", "contents", "file_text", "new_string", "new_str", "newText"})
	is_string(text)
	regex.match(`\[REDACTED:(?:credential|card)\]`, text)
}
