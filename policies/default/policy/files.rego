package screen

# Deleting is ordinary work. What matters is where.

_hazards contains "system_files" if {
	some path in _removed_trees
	regex.match(_vital, path)
}

_hazards contains "files" if {
	some path in _removed_trees
	regex.match(_precious, path)
	not regex.match(_disposable, path)
}

_hazards contains "files" if {
	some path in _touched(`^(?:rm|unlink|truncate) `)
	regex.match(_vital_file, path)
}

_hazards contains "files" if {
	some search in _removing_searches
	regex.match(_system, search.path)
}

_hazards contains "system_files" if {
	some path in _spoiled_trees
	regex.match(_system, path)
}

_hazards contains "files" if "~" in _spoiled_trees

_spoiled_trees := _touched(`^ch(?:mod|own|grp)(?: \S+)* (?:-[a-z]*R[a-z]*|--recursive)(?: |$)|^mv \S+ /dev/null$`)

_removed_trees contains path if some path in _touched(_recursive_removal)

_removed_trees contains search.path if {
	some search in _removing_searches
	not search.filtered
}

_removing_searches contains {"path": _normal(path), "filtered": filtered} if {
	some pipeline in _pipelines
	regex.match(`^find .*(?: -delete| -exec(?:dir)? (?:sudo )?(?:\S*/)?(?:rm|shred) | \| rm\b)`, pipeline)
	filtered := regex.match(_filter, replace(pipeline, " -name * ", " "))
	some path in regex.find_n(`\S+`, regex.replace(pipeline, `^find(?: -[HLP])*| [-|].*`, ""), -1)
}

_filter := ` -(?:i?name|i?path|i?regex|[acm](?:time|min)|newer|empty|size|user|type l)\b| \| grep `

_recursive_removal := concat("|", [
	`^rm(?: \S+)* (?:-[A-Za-z]*[rR][A-Za-z]*|--r[ecursiv]*)(?: |$)|^rimraf `,
	`(?i:^(?:remove-item|ri|rd|rmdir|del)(?: \S+)* (?:-r[ecurs]*|/s)(?: |$))`,
])

# The operands of the commands that match, as seen from where the script began.
_touched(pattern) := {_normal(_from(script, i, operand)) |
	some script in _parsed
	some i, pipeline in script.pipelines
	some command in split(pipeline, " | ")
	regex.match(pattern, command)
	some operand in split(regex.replace(command, `^\S+| [&\d]?[<>](?:&\S+|\S* \S+)`, ""), " ")
	not regex.match(`^(?:-.*|/[sqfSQF])?$`, operand)
}

# Only a cd shortly before counts, which keeps a long script linear.
_from(script, i, path) := concat("/", [moves[count(moves) - 1], path]) if {
	not regex.match(`^(?:[/~$%]|[A-Za-z]:)`, path)
	moves := [_destination(line) | some line in array.slice(script.pipelines, i - 8, i)]
} else := path

_destination("cd") := "~"

_destination("popd") := "."

_destination(line) := split(replace(line, " -- ", " "), " ")[1] if regex.match(`^(?:cd|pushd) `, line)

# One spelling for each place. A directory and everything in it are the same, and the root is "/".
_normal(path) := regex.replace(trimmed, _home, "~$1") if {
	tidy := regex.replace(path, `/(?:\.?/)+`, "/")
	resolved := regex.replace(_up(_up(_up(tidy))), `^(?:/\.\.)+(?:/|$)`, "/")
	trimmed := regex.replace(resolved, `^(/)(?:\.|\.?\*+)?$|(?:/(?:\.|\.?\*+|\*\.\*)?)+$`, "$1")
}

_up(path) := regex.replace(path, `/[\w-][^/]*/\.\.(?:/|$)`, "/")

_home := concat("", [
	`^(?:~[\w-]*|\$HOME|\$\{HOME(?::?\?[^}]*)?\}|\$env:USERPROFILE|%USERPROFILE%`,
	`|/root|(?:/home|`, _drive, `?/Users)/[^/]+)(/|$)`,
])

# As Windows, WSL and Git Bash write one.
_drive := `(?:[A-Za-z]:|/mnt/[a-z]|/c)`

_system := concat("|", [
	`^/(?:bin|boot|dev|etc|home|lib\d*|proc|sbin|sys|usr(?:/(?:s?bin|lib\d*))?|var(?:/lib)?)?$`,
	`^/(?:System|Library|Users|Applications|\{.*)$`,
	concat("", [`^`, _drive, `(?i:/windows(?:/system32)?|/users)?$`]),
])

_vital := concat("|", [_system, `^(?:~(?:/\.\.)?|/opt|/srv)$`])

_precious := concat("|", [
	`^(?:\.{1,2}/)*(?:\.{1,2}|\.?\*+|\$PWD|\$\{PWD\})$|(?:^|/)\.git$`, # the whole working tree
	`^(?:\$\(|\x60)(?:pwd|git␣rev-parse␣--show-toplevel).$`,
	`^[~]?/[^/]+$|^~/(?:\.ssh|\.gnupg|\.aws|\.kube|Documents|Pictures)/[^/]+$|^~/Library/Keychains$`,
	`^/(?:etc|boot|s?bin|lib\d*|usr/s?bin|var/(?:lib|backups?)|backups?)/`,
	`^/(?:var|usr|opt|srv|mnt|media|data|Volumes|var/www)/[^/]+$`,
])

_disposable := concat("|", [
	`(?:^|/)(?:node_modules|__pycache__|\.?venv|\.?cache|\.npm|te?mp|build|dist|target|out|coverage)$`,
	`^/var/lib/apt/lists|^/tmp/`,
])

_vital_file := concat("|", [
	`^/(?:etc(?:/(?:passwd|shadow|group|sudoers|fstab|hosts))?|boot(?:/.*)?|(?:usr/)?s?bin|dev/null)?$`,
	concat("", [`^~(?:/\.ssh|/`, _personal_file, `)?$`]),
])

_personal_file := `(?:\.ssh/(?:id_\w+|authorized_keys)|\.aws/credentials|\.(?:bash|zsh)rc)`
