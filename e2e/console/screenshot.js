// Draws docs/console.png, from made-up traffic: ACSD_BIN=$PWD/bin/acsd node e2e/console/screenshot.js docs/console.png [dark] [WIDTH]
import { setTimeout } from "node:timers/promises";
import { samples } from "../../internal/console/page/samples.js";
import { launch, serve, signIn } from "./rig.js";

const [path, colorScheme = "light", width = 1400] = process.argv.slice(2);
const [browser, server] = await Promise.all([launch(), serve()]);
try {
  const page = await browser.newPage({ colorScheme, viewport: { width: Number(width), height: 1150 } });
  await page.goto(`${server.url}/console`);
  await signIn(page, server.operator);
  for (const end = Date.now() + 62_000; Date.now() < end; await setTimeout(60 + 40 * Math.sin(Date.now() / 5000))) {
    for (const [checkpoint, offered] of Object.entries(samples)) {
      const snapshots = Object.values(offered);
      const share = checkpoint.includes("call") ? 0.9 : checkpoint.includes("agent") ? 0.1 : 0.3;
      if (Math.random() < share)
        await server.decide(checkpoint, { snapshot: snapshots[Math.floor(Math.random() ** 4 * snapshots.length)] });
    }
  }
  await page.getByRole("radio", { name: "post_tool_call" }).check();
  await page.getByLabel("Hide allows").check();
  await page.getByRole("button", { name: "A card number" }).click();
  await page.locator("#answer ins").waitFor();
  await page.screenshot({ path });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
