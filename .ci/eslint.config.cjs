const { configs } = require("@eslint/js");

// The type checker knows the names that a browser defines, and reports those that nothing does.
module.exports = [{ ...configs.recommended, files: ["templates/*.js"], rules: { ...configs.recommended.rules, "no-undef": "off" } }];
