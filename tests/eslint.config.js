// Run from the repository's root:
//   tests/node_modules/.bin/eslint -c tests/eslint.config.js tests bench examples
import js from '@eslint/js';
import globals from 'globals';

export default [
  {
    files: ['{tests,bench,examples}/**/*.{js,mjs}'],
    // Node 18 knows no later syntax.
    languageOptions: { ecmaVersion: 2022, sourceType: 'module', globals: globals.nodeBuiltin },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: 'error',
      'no-unused-vars': ['error', { ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];
