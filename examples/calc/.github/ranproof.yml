tasks:
  lint: cc -fsyntax-only -Wall -Wextra -Werror calc.c test.c
  build: cc -o test calc.c test.c
  test: {run: ./test, needs: [build], timeout: 1m}
  # A known bug, which each patch in this folder claims to fix.
  spaces: {run: ./test "2 * 3 + 1" 7, needs: [build]}

pull_request: [lint, test]
