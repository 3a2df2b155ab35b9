defaults:
  - _self_
  - trainer: default
  - dataset: synthetic
  - person: none
  - method: rs
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seeds: 5 # how many
first_seed: 0 # the others follow it
budget: null # the largest share of cases that people can take
deferral_cost: 0.0 # the cost of a review; or each person's, as in {ann:0.1,bob:0.02}
team: pool # or named: each case goes to the model or to one person
fuse: false # true: weigh an answer with the model's view, rather than let it stand
workload: null # each person's share of the cases: equal, or as in {ann:0.1,bob:0.2}
newcomers: null # people who are not in the log, as in [cy,di]
costs: null # of getting each class wrong, as in {fraud:amount,legit:12}; null: 1 each
half_life: null # days after which a case with a time counts half; null: chosen on recent cases
cross_fit: false # true: average five models, each trained on four fifths of the cases
n_train: null # how many cases train and validate; null: all that are not tested
answered: null # the share of those that keep their human answer; null: all
team_size: null # how many people: simulated, or drawn from the dataset's; null: one, or all
all_answers: false # true: methods learn from all of a simulated team's answers, not one a case
save: null # a file for a policy fitted on all the cases
data_dir: datasets # where datasets are, or download to
results_dir: results # where runs, tables and figures go
cache_dir: ${oc.env:XDG_CACHE_HOME,'~/.cache'}/l2d-bench # where encoded features are kept
scale: quick # of an experiment: quick or paper; or medium, for those on CIFAR-K
reference: null # the method to compare the others with; null: the best
figure:
  x: null # a swept key to draw against, such as dataset.n or budget
  metrics: null # such as [system_accuracy,coverage]; null: the one that ranks the methods
  log_x: null # true or false; null: where it suits
  log_y: null # the same
  x_label: null # null: the key
  title: null # null: the metrics and the key
  titles: true # false leaves out the title and the caption
  name: null # of its files
  plot: null # an experiment says here what kind to draw

hydra:
  # Each command works in a new folder inside these, and removes it afterwards.
  run:
    dir: ${results_dir}/.sweeps
  sweep:
    dir: ${results_dir}/.sweeps
  output_subdir: null
  callbacks:
    sweep:
      _target_: l2d_bench.experiment.runner.Sweep
      conclude: {_target_: l2d_bench.report.conclusion.conclude, _partial_: true}
  help:
    template: |
      Compare ways to decide who takes a case, the model or the person.

        python -m l2d_bench method=rs dataset=cifar10h
        python -m l2d_bench -m method=rs,ce,ova dataset=compas,hatespeech seeds=10
        python -m l2d_bench dataset=table dataset.path=cases.csv dataset.label=outcome \
            dataset.human=reviewer method=auto save=my-policy

      See also python -m l2d_bench.predict and python -m l2d_bench.report.

      == Choices (group=choice) ==

      $APP_CONFIG_GROUPS
      == Keys (key=value) ==

      $CONFIG
