import { Agent, Runner, type FunctionTool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { createAgent, FakeToolCallingModel, ToolMessage, toolRetryMiddleware, type StructuredTool } from "langchain";
import { z } from "zod";

export const name = "save_note";
export const description = "Saves a note.";
export const schema = z.object({ text: z.string() });

/** Has a scripted model call the tool once, and returns the result that the model is sent. */
export async function openAiLoop(tool: FunctionTool<unknown, typeof schema>, text: string): Promise<unknown> {
  const model = new ScriptedModel([[functionCall(name, { text }, { callId: "c1" })], [assistantMessage("done")]]);
  await new Runner({ tracingDisabled: true }).run(new Agent({ name: "notes", model, tools: [tool] }), "Save it.");
  return model.lastCall?.request.input.at(-1);
}

/** The same in LangChain, where `retries` is how often a tool that throws is called again. */
export async function langChainLoop(tool: StructuredTool, text: string, retries: number): Promise<unknown> {
  const model = new FakeToolCallingModel({ toolCalls: [[{ name, args: { text }, id: "c1" }], []] });
  const middleware = retries ? [toolRetryMiddleware({ maxRetries: retries, initialDelayMs: 0 })] : [];
  const { messages } = await createAgent({ model, tools: [tool], middleware }).invoke({ messages: "Save it." });
  return messages.filter((message) => ToolMessage.isInstance(message));
}
