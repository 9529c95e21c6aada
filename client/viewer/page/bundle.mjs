// Makes dist/, whose files are built into the command.
import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: [
    { in: "src/main.ts", out: "viewer" },
    { in: "src/style.css", out: "viewer" },
  ],
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
});
for (const name of ["index.html", "icon.svg"]) {
  copyFileSync(`src/${name}`, `dist/${name}`);
}
const licences = ["three", "uplot"].map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`)}`);
writeFileSync("dist/licences.txt", licences.join("\n\n"));

const digest = createHash("sha256");
for (const name of readdirSync("dist")) {
  digest.update(readFileSync(`dist/${name}`));
}
writeFileSync("dist/digest.h", `enum { CZ_ASSETS_${digest.digest("hex")} };\n`);
