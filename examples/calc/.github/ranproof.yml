tasks:
  lint: cc -fsyntax-only -Wall -Wextra -Werror calc.c test.c
  build: cc -o test calc.c test.c
  test: {run: ./test, needs: [build], timeout: 1m}

pull_request: [lint, test]
