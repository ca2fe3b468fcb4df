"""Notes with every kind of content that a page must show."""

from kit.notes import lesson, write_note

FORMULAS = r"""$$\begin{gathered} a = 1 \\ b = 2 \end{gathered}$$

$$f(x) = \begin{dcases} \frac{1}{x} & \text{if $x$ is not } 0
\\[4pt] 0 & \text{otherwise} \end{dcases} \tag{1}$$

$$\begin{aligned} \frac{\cancel{2} x}{\cancel{2}}
&= \operatorname*{arg\,max}_{\boldsymbol{\mu}} \overline{x} + \vec v \\
&= 5\% + \hat\beta + \sqrt{\widetilde{ab}} \end{aligned}$$

$$\left[\begin{array}{cc|c} 1 & 2 & 3 \\ \hline 4 & 5 & \boxed{6} \end{array}\right]
\left( \sum_{i=1}^n \frac{x_i}{n} \right) \underbrace{a + b}_{c}$$

$$\ce{2H2 + O2 ->[Pt] 2H2O(l)} \qquad \ce{SO4^2- + Ba^2+ <=> BaSO4 v}$$

Let $ a $ be small. It costs $5 or $10, and lives in $HOME/$USER. Unknown: $\frobnicate{x}$.

Long: $a_1 + a_2 + a_3 + a_4 + a_5 + a_6 + a_7 + a_8 + a_9 + a_{10} + a_{11} + a_{12}$ ends.

| Quantity | Formula | Interpretation | Counterexample |
|---|---|---|---|
| Conditional | $P(A|B)$ | Uncharacteristically<br>likely | $\|x\|$ |

**注意：**这里是粗体，这是**“重点”**内容。

```mermaid
flowchart LR
  A[Sample] --> B{p small?} -->|yes| C[拒绝]
```"""

OWN = """---
aliases: [Bayes rule]
date: 2026-01-05
---
# Monday

This is ==marked **well**==, and a==b or c==d is not.[^1] %%A private thought.%%
A second line, with df[["a"]] in it. ^first

- [x] Done
- [ ] To do

> [!tip]- Folded
> Hidden until opened.

> [!warning] Careful
> Shown at once.

## Later

See [[formulas#Formulas]], [[2026-01-05#Later]], [[Bayes rule#^first|the start]]
and [[paper.pdf#page=2]].

![[other#Part]]

[^1]: The footnote.
"""
OTHER = "# Other\n\n## Part\n\nEmbedded, by [[Bayes rule]].\n\n## Not\n\nNo."


def write_gallery(world):
    world.configure(include=["own/**"])
    write_note(
        world.vault, "maths/formulas.md", lesson("Formulas", FORMULAS, ("Is $P(A|B)$?", "$1$"))
    )
    (own := world.vault / "own").mkdir()
    (own / "2026-01-05.md").write_text(OWN)
    (own / "other.md").write_text(OTHER)
    (own / "paper.pdf").write_bytes(b"%PDF-1.4\n")
