format: jb-book
root: index
parts:
  - caption: From likelihood to Newton
    numbered: 1
    chapters:
      - file: chapters/01-likelihood.ipynb
      - file: chapters/02-log-likelihood.ipynb
      - file: chapters/03-logistic-model.ipynb
      - file: chapters/04-gradient.ipynb
      - file: chapters/05-hessian.ipynb
      - file: chapters/06-gradient-ascent.ipynb
      - file: chapters/07-newton.ipynb
      - file: chapters/08-gaussian-regression.ipynb
  - caption: When it fails
    numbered: 1
    chapters:
      - file: chapters/09-separation.ipynb
      - file: chapters/10-ridge.ipynb
      - file: chapters/11-spot-the-slip.ipynb
  - caption: Uncertainty
    numbered: 1
    chapters:
      - file: chapters/12-information.ipynb
      - file: chapters/13-tests-and-intervals.ipynb
  - caption: One pattern
    numbered: 1
    chapters:
      - file: chapters/14-glm.ipynb
      - file: chapters/15-probit.ipynb
      - file: chapters/16-softmax.ipynb
  - caption: Appendices
    numbered: 1
    style: alphaupper
    restart_numbering: true
    chapters:
      - file: chapters/a-matrix-calculus.ipynb
      - file: chapters/b-notations.ipynb
      - file: chapters/c-other-software.ipynb
      - file: chapters/d-how-checking-works.ipynb
      - file: chapters/e-instructors.ipynb
  - caption: Reference
    chapters:
      - file: results/index
      - file: docs/progress
      - file: docs/try
      - file: docs/notation
      - file: docs/checker
      - file: docs/checking-notes
      - file: docs/citing
      - file: docs/fitting
      - file: docs/models
      - file: docs/data
      - file: docs/writing-exercises
      - file: docs/references
