import css from "@eslint/css";
import js from "@eslint/js";
import globals from "globals";

export default [
  { ...js.configs.recommended, files: ["*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  {
    ...js.configs.recommended,
    files: ["*.mjs"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  {
    ...css.configs.recommended,
    files: ["*.css"],
    language: "css/css",
    plugins: { css },
    rules: { ...css.configs.recommended.rules, "css/use-baseline": ["error", { available: "newly" }] },
  },
];
