permit (principal, action, resource == Tool::"refund");

@advice("{\"verdict\": \"warn\", \"reason\": \"unusual\"}")
permit (principal, action, resource == Tool::"refund") when { context.tool_call.args.amount > 50 };

@advice("{\"verdict\": \"transform\", \"reason\": \"capped\", \"transform\": {\"path\": \"$policy_target.amount\", \"value\": 100}}")
permit (principal, action, resource == Tool::"refund") when { context.tool_call.args.amount > 100 };

@advice("{\"verdict\": \"escalate\", \"reason\": \"needs_approval\", \"message\": \"Ask a manager.\"}")
permit (principal, action, resource == Tool::"refund") when { context.tool_call.args.amount > 200 };

@id("too_large")
forbid (principal, action, resource == Tool::"refund") when { context.tool_call.args.amount > 1000 };
