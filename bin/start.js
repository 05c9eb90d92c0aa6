require("./ready");
require(`${__dirname}/../dist/scripts/start`);
