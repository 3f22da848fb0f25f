"""One program in each language: it reads a value, may replace it, loops, and passes it on at line 7."""

PROGRAMS = {
    "java": """class A { void f(Request request, int n) { // a remark
  String value = request.get("id");
  if (n > 3)
    value = "fixed";
  while (n > 0)
    n--;
  run("ls " + value);
} }""",
    "python": """def f(request, n):  # a remark
    value = request.get("id")
    if n > 3:
        value = "fixed"
    while n > 0:
        n -= 1
    run(f"ls {value}")
""",
    "javascript": """app.get("/", (request, n) => { // a remark
  let { id: value } = request.query;
  if (n > 3)
    value = "fixed";
  while (n > 0)
    n--;
  run(`ls ${value}`);
});""",
    "typescript": """export function f(request: Request, n: number): void { // a remark
  let value: string = request.get("id");
  if (n > 3)
    value = "fixed";
  while (n > 0)
    n--;
  run("ls " + value);
}""",
    "tsx": """function F(request: Request, n: number) { // a remark
  let value = request.get("id");
  if (n > 3)
    value = "fixed";
  while (n > 0)
    n--;
  run(<b>ls {value}</b>);
}""",
    "php": """<?php function f($request, $n) { // a remark
  $value = $request->get("id");
  if ($n > 3)
    $value = "fixed";
  while ($n > 0)
    $n--;
  run("ls " . $value);
}""",
    "solidity": """contract A { function f(Request request, uint n) public { // a remark
  string memory value = request.get("id");
  if (n > 3)
    value = "fixed";
  while (n > 0)
    n--;
  run("ls ", value);
} }""",
}
