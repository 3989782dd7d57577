import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

export default tseslint.config(
  { ignores: ['dist', '.practice', 'test/fixtures'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] } },
  {
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: 'SequenceExpression', message: 'Write each step as a statement of its own.' },
        {
          selector: [
            'AssignmentExpression[left.type="ArrayPattern"][right.type="ArrayExpression"]',
            'VariableDeclarator[id.type="ArrayPattern"][init.type="ArrayExpression"]:not(:has(ArrayExpression > SpreadElement))',
          ].join(),
          message: 'Assign each variable by itself.',
        },
      ],
    },
  },
  // Tests read JSON from the CLI and need no type annotations.
  { files: ['test/**', 'bench/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);
