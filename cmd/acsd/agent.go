package main

type agentCommands struct {
	Hook hookCommand `cmd:"" help:"Answer one hook event of a coding agent."`
	MCP  mcpCommand  `cmd:"" name:"mcp" help:"Stand between an MCP client and an MCP server."`
}
