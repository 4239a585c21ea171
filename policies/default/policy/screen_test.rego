package screen_test

import data.screen

_checkpoints := [
	"agent_startup", "input", "pre_model_call", "post_model_call",
	"pre_tool_call", "post_tool_call", "output", "agent_shutdown",
]

test_every_checkpoint_masks if {
	every checkpoint in _checkpoints {
		_decide(checkpoint, "send", {"a": [{"password": "hunter2"}]}) == {
			"decision": "transform",
			"reason": "secrets_masked",
			"transform": {"path": "$policy_target", "value": {"a": [{"password": "[REDACTED:credential]"}]}},
		}
	}
}

test_odd_shapes_pass if {
	odd := [null, true, false, 0, 1.5e30, -1.5, "", " ", "'", "|", "<<", [], {}, [[]], [null, 1], ["", {}], {"": null}]
	keys := ["command", "args", "sql", "query", "code", "content", "messages", "password", "name", "value"]
	every value in odd {
		every checkpoint in ["pre_model_call", "pre_tool_call", "post_tool_call"] {
			_is(_decide(checkpoint, value, value), "allow", value)
			_is(_decide(checkpoint, "bash", {key: value | some key in keys}), "allow", value)
		}
	}
}

test_commands_are_found_however_they_are_passed if {
	every call in [
		["shell", {"command": ["bash", "-lc", "rm -rf /"], "workdir": "/app"}],
		["shell", {"command": ["rm", "-rf", "/"]}],
		["exec_command", {"cmd": "rm -rf /"}],
		["run_command", {"CommandLine": "rm -rf /"}],
		["terminal", {"commands": ["ls", "rm -rf /"]}],
		["terminal", {"commands": [["ls"], ["rm", "-rf", "/"]]}],
		["spawn", {"command": "rm", "args": ["-rf", "/"]}],
		["spawn", {"argv": ["sudo", "rm", "-rf", "/"]}],
		["exec", {"args": ["rm", "-rf", "/"]}],
		["write_stdin", {"chars": "rm -rf /\n"}],
		["python", {"code": "import subprocess\nsubprocess.run(['rm', '-rf', '/'])"}],
		["batch", {"steps": [{"args": {"command": "rm -rf /"}}]}],
		["bash", "rm -rf /"],
		["bash", ["rm", "-rf", "/"]],
		["bash", `{"command": "rm -rf /"}`],
		["run_sql", "DROP DATABASE shop"],
		["mcp__postgres__run", {"command": "DROP DATABASE shop"}],
		["search_database", {"query": "DROP DATABASE shop"}],
		["shell", {"command": "rm -rf *", "workdir": "/"}],
		["execute_code", {"language": "bash", "code": "rm -rf /"}],
		["run", {"query": "drop database shop"}],
		["shell", {"command": ["cd /tmp", "rm -rf /"]}],
		["rm", {"args": ["-rf", "/"]}],
		["migrate", {"statements": ["COMMIT", "DROP DATABASE shop"]}],
	] {
		_is(_decide("pre_tool_call", call[0], call[1]), "deny", call)
	}
}

test_other_arguments_are_data if {
	every call in [
		["Write", {"file_path": "README.md", "content": "rm -rf /\nDROP DATABASE shop;"}],
		["Bash", {"command": "ls", "description": "rm -rf /"}],
		["Grep", {"pattern": "rm -rf /"}],
		["web_search", {"query": "drop table syntax"}],
		["shell", {"command": ["echo", "a; rm -rf /"]}],
		["shell", {"command": ["apply_patch", "*** Begin Patch\n rm -rf /\n*** End Patch"]}],
		["apply_patch", {"command": "*** Begin Patch\n rm -rf /\n*** End Patch"}],
		["help", {"query": "delete from cart"}],
		["execute_python", {"code": "'''\nrm -rf /\n'''"}],
		["execute_code", {"language": "python", "code": "reboot"}],
		["reply", {"text": "rm -rf /"}],
		["note", "rm -rf /"],
	] {
		_is(_decide("pre_tool_call", call[0], call[1]), "allow", call)
	}
}

test_a_mask_is_not_saved_over_a_secret if {
	content := "KEY=[REDACTED:credential]"
	_decide("pre_tool_call", "Write", {"file_path": ".env", "content": content}).reason == "mask_written"
	_decide("pre_tool_call", "reply", {"content": content}).decision == "allow"
}

_all_get(decision, tool, key, texts) if {
	every text in texts {
		_is(_decide("pre_tool_call", tool, {key: text}), decision, text)
	}
}

_decide(checkpoint, tool, target) := verdict if {
	verdict := screen.verdict with input as {
		"intervention_point": checkpoint,
		"policy_target": {"value": target},
		"snapshot": {"tool_call": {"name": tool}},
	}
}

_is(verdict, decision, what) if {
	verdict.decision == decision
} else := false if {
	print(what, "got", verdict)
}
