module.exports = require("coppice").program;
