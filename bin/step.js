// What a Command's create runs. The program that registered it has already made this copy runnable.
const { runMain } = require(`${__dirname}/../dist/lib/errors`);
runMain(() => require(`${__dirname}/../dist/cli/steps/index`).runStep(process.argv[2]));
