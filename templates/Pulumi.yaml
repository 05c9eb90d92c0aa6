name: coppice
runtime:
  name: nodejs
  options:
    typescript: false
stackConfigDir: stacks
