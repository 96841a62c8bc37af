# Prints the median seconds that GPBoost takes for random intercepts and standard errors, over two seconds of runs.
# Usage: python peer.py PACKAGE FILE LIKELIHOOD RESPONSE GROUPS TERMS. The last two are joined by commas.
# A term is a column, factor(column), or a product such as a:b.
import statistics
import sys
import time

try:
    import gpboost
    import pandas
except ImportError:
    sys.exit(3)

file, likelihood, response, groups, terms = sys.argv[2:]
data = pandas.read_csv(file)


def columns_of(term):
    if ":" in term:
        left, right = map(columns_of, term.split(":", 1))
        return [a * b for a in left for b in right]
    values = data[term[7:-1]].astype(str) if term.startswith("factor(") else data[term]
    return list(pandas.get_dummies(values.to_frame(), drop_first=True).to_numpy(float).T)


[y] = columns_of(response)
design = pandas.DataFrame({f"x{j}": x for j, x in enumerate(sum(map(columns_of, terms.split(",")), []))})
times = []
while sum(times) < 2:
    start = time.perf_counter()
    model = gpboost.GPModel(group_data=data[groups.split(",")], likelihood=likelihood)
    model.fit(y=y, X=design.assign(intercept=1.0))
    model.get_coef(std_err=True)
    times.append(time.perf_counter() - start)
print(statistics.median(times))
