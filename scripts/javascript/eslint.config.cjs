const js = require('@eslint/js');
const globals = require('globals');

// The modules of a page are joined by leaving out these statements: see user/output/markup.h.
const unjoinable = [
  'ImportDefaultSpecifier',
  'ImportNamespaceSpecifier',
  'ImportExpression',
  'ExportDefaultDeclaration',
  'ExportAllDeclaration',
  'ExportSpecifier',
];

module.exports = [
  js.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: {
      eqeqeq: 'error',
      'prefer-const': 'error',
      'no-eval': 'error',
      'no-restricted-syntax': ['error', ...unjoinable],
      // Names come from other users, and must never be parsed as markup.
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property => ({ property })),
      ],
    },
  },
];
