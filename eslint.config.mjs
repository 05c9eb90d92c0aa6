import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const forbid = (group, message) => ({ "no-restricted-imports": ["error", { patterns: [{ group, message }] }] });

export default defineConfig(
  { ignores: ["dist", ".coppice", "**/*.generated.ts"] },
  { files: ["test/**/*.ts", "**/*.{js,mjs}"], extends: [typescript.configs.recommended] },
  { files: ["**/*.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  {
    files: ["index.ts", "{cli,components,lab,lib,scripts}/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true, allowBoolean: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  {
    files: ["{cli,components,lib}/**/*.ts"],
    ignores: ["components/**/component.ts", "components/resources/*.ts", "components/platform/program.ts"],
    rules: forbid(["@pulumi/*", "**/lab/*"], "Only components import Pulumi, and the product never imports the lab."),
  },
);
