# Prints the median seconds that GPBoost takes for random intercepts and standard errors, over two seconds of runs.
# Usage: python peer.py PACKAGE FILE LIKELIHOOD GROUPS PREDICTORS. The last two are columns, joined by commas.
import statistics
import sys
import time

try:
    import gpboost
    import pandas
except ImportError:
    sys.exit(3)

file, likelihood, groups, predictors = sys.argv[2:]
data = pandas.read_csv(file)
times = []
while sum(times) < 2:
    start = time.perf_counter()
    model = gpboost.GPModel(group_data=data[groups.split(",")], likelihood=likelihood)
    model.fit(y=data["y"], X=data[predictors.split(",")].assign(intercept=1.0))
    model.get_coef(std_err=True)
    times.append(time.perf_counter() - start)
print(statistics.median(times))
