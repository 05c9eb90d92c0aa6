require("./ready");
require(`${__dirname}/../dist/lab/main`);
