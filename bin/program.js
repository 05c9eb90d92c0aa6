require("./ready");
module.exports = require(`${__dirname}/../dist/index`);
