const project = (name, rest = {}) => ({
  displayName: name,
  testMatch: [`<rootDir>/test/${name}/**/*.test.ts`],
  transform: {
    "\\.ts$": [
      "ts-jest",
      {
        diagnostics: false,
        tsconfig: {
          module: "commonjs",
          moduleResolution: "node10",
          target: "es2023",
          isolatedModules: true,
          esModuleInterop: true,
        },
      },
    ],
  },
  // Pulumi's SDK keeps state on the global object.
  testEnvironmentOptions: { globalsCleanup: "off" },
  modulePathIgnorePatterns: ["<rootDir>/dist"],
  setupFilesAfterEnv: [`<rootDir>/test/${name}/setup.ts`],
  ...rest,
});

module.exports = {
  globalSetup: "<rootDir>/test/support/temporary-folder.js",
  projects: [project("unit"), project("api"), project("e2e", { globalTeardown: "<rootDir>/test/e2e/teardown.ts" })],
};
