"""The views, in display order.

A new view needs a module in `views`, a member of `ViewId`, an entry here and a section, headed by
its title, in docs/views.md.
"""

from workbench.project.view_id import ViewId
from workbench.project.view_settings.check import (
    ClassificationSettings,
    InfluenceSettings,
    ResidualSettings,
)
from workbench.project.view_settings.compare import (
    CoefficientPlotSettings,
    CommonRowsSettings,
    ModelSelection,
    RegressionTableSettings,
    RowSelection,
    ValidationSettings,
)
from workbench.project.view_settings.explore import ExploreSettings, MapSettings
from workbench.project.view_settings.learn import (
    MatrixSettings,
    SimulationSettings,
    SumsOfSquaresSettings,
    TTestSettings,
)
from workbench.project.view_settings.model import (
    AverageComparisonSettings,
    CoefficientSelection,
    EffectsSettings,
    FittedPlotSettings,
    HypothesisSettings,
    MeansSettings,
    PlotLayoutSettings,
    PredictSettings,
    SummarySettings,
)
from workbench.report.adjusted_means import build_means_page
from workbench.report.average_effects import build_average_effects_page
from workbench.report.classification import build_classification_page
from workbench.report.model_selection import HIDDEN_MODELS
from workbench.report.view import Section, View
from workbench.report.view_requirements import (
    require_capabilities,
    require_fit_result,
    require_shapes,
)
from workbench.report.views import (
    coefficient_plot,
    collinearity,
    compare,
    cross_validation,
    data_steps,
    describe,
    diagnostics,
    dummy_coding,
    effects,
    fit,
    inference,
    interpretations,
    matrix,
    overfitting,
    predict,
    regression_table,
    script,
    simulation,
    standardized,
    summary,
    t_test,
)
from workbench.report.views import map as map_view
from workbench.stats.capabilities import Capability
from workbench.stats.diagnostics.classification import get_event_probabilities
from workbench.stats.simulation.population import find_simulation_obstacle

_REQUIRE_RESIDUALS = require_capabilities(Capability.RESIDUALS, Capability.LEVERAGE)


def _split_aliases(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


VIEW_LIST = (
    View(
        ViewId.VARIABLES,
        Section.EXPLORE,
        "Variables",
        describe.build_variables_page,
        aliases=_split_aliases(
            "describe, descriptives, descriptive statistics, summarize, histogram, box plot, mean, "
            "standard deviation"
        ),
        settings_types=(ExploreSettings,),
    ),
    View(
        ViewId.FREQUENCIES,
        Section.EXPLORE,
        "Frequencies",
        describe.build_frequencies_page,
        aliases=_split_aliases("tabulate, tab1, counts, percentages, bar chart"),
        settings_types=(ExploreSettings,),
    ),
    View(
        ViewId.TABLE_BY_GROUP,
        Section.EXPLORE,
        "Table by group",
        describe.build_group_table_page,
        aliases=_split_aliases("compare means, tabstat, aggregate, tapply, group by"),
        settings_types=(ExploreSettings,),
    ),
    View(
        ViewId.CROSS_TABLE,
        Section.EXPLORE,
        "Cross-table",
        describe.build_cross_table_page,
        aliases=_split_aliases("crosstabs, cross tabulation, contingency table, xtabs, tab2"),
        settings_types=(ExploreSettings,),
    ),
    View(
        ViewId.CORRELATIONS,
        Section.EXPLORE,
        "Correlations",
        describe.build_correlations_page,
        aliases=_split_aliases("Pearson, correlate, pwcorr, bivariate, scatter plot"),
        settings_types=(ExploreSettings,),
    ),
    View(
        ViewId.MISSING,
        Section.EXPLORE,
        "Missing",
        describe.build_missing_page,
        aliases=_split_aliases("missing values, misstable, md.pattern, NA"),
        settings_types=(ExploreSettings,),
    ),
    View(
        ViewId.MAP,
        Section.EXPLORE,
        "Map",
        map_view.build_page,
        aliases=_split_aliases("choropleth, spmap, shapes, spatial"),
        settings_types=(MapSettings,),
        requirements=(require_shapes,),
    ),
    View(
        ViewId.SUMMARY,
        Section.MODEL,
        "Summary",
        summary.build_page,
        aliases=_split_aliases(
            "coefficients, regress, lm, glm, odds ratios, R squared, parameter estimates"
        ),
        settings_types=(
            SummarySettings,
            CoefficientSelection,
            PlotLayoutSettings,
            FittedPlotSettings,
        ),
    ),
    View(
        ViewId.TESTS,
        Section.MODEL,
        "Tests",
        inference.build_page,
        aliases=_split_aliases(
            "ANOVA, ANCOVA, F test, Wald test, testparm, lincom, linearHypothesis, drop1, joint "
            "test, inference"
        ),
        settings_types=(HypothesisSettings,),
    ),
    View(
        ViewId.EFFECTS,
        Section.MODEL,
        "Effects",
        effects.build_page,
        aliases=_split_aliases(
            "interaction plot, simple slopes, moderation, Johnson-Neyman, marginsplot, equation"
        ),
        settings_types=(EffectsSettings, PlotLayoutSettings, FittedPlotSettings),
    ),
    View(
        ViewId.AVERAGE_EFFECTS,
        Section.MODEL,
        "Average effects",
        build_average_effects_page,
        aliases=_split_aliases(
            "margins, dydx, AME, marginal effects, avg_slopes, avg_comparisons, average "
            "comparison, first difference"
        ),
        settings_types=(AverageComparisonSettings,),
    ),
    View(
        ViewId.MEANS,
        Section.MODEL,
        "Means",
        build_means_page,
        aliases=_split_aliases(
            "emmeans, estimated marginal means, adjusted means, margins, lsmeans, post hoc, "
            "pairwise contrasts, pwcompare"
        ),
        settings_types=(MeansSettings,),
    ),
    View(
        ViewId.PREDICT,
        Section.MODEL,
        "Predict",
        predict.build_page,
        aliases=_split_aliases(
            "predicted values, predicted probabilities, prediction interval, forecast, newdata"
        ),
        settings_types=(PredictSettings, PlotLayoutSettings, FittedPlotSettings),
    ),
    View(
        ViewId.STANDARDIZED,
        Section.MODEL,
        "Standardized",
        standardized.build_page,
        aliases=_split_aliases("beta coefficients, lm.beta, z scores"),
    ),
    View(
        ViewId.RESIDUALS,
        Section.CHECK,
        "Residuals",
        diagnostics.build_residuals_page,
        aliases=_split_aliases(
            "diagnostics, heteroskedasticity, Breusch-Pagan, hettest, RESET, ovtest, "
            "Durbin-Watson, rvfplot, Q-Q plot, normality, binned residuals"
        ),
        settings_types=(ResidualSettings, PlotLayoutSettings),
        requirements=(_REQUIRE_RESIDUALS,),
    ),
    View(
        ViewId.INFLUENCE,
        Section.CHECK,
        "Influence",
        diagnostics.build_influence_page,
        aliases=_split_aliases(
            "outliers, leverage, Cook's distance, DFBETAS, avplot, casewise diagnostics"
        ),
        settings_types=(InfluenceSettings,),
        requirements=(_REQUIRE_RESIDUALS,),
    ),
    View(
        ViewId.COLLINEARITY,
        Section.CHECK,
        "Collinearity",
        collinearity.build_page,
        aliases=_split_aliases("VIF, multicollinearity, tolerance, condition index, alias"),
    ),
    View(
        ViewId.CLASSIFICATION,
        Section.CHECK,
        "Classification",
        build_classification_page,
        aliases=_split_aliases(
            "classification table, confusion matrix, threshold, cutoff, sensitivity, specificity, "
            "accuracy, percent correctly predicted, ROC, AUC, lroc, calibration, Brier score"
        ),
        settings_types=(ClassificationSettings, ResidualSettings),
        requirements=(require_fit_result(get_event_probabilities),),
    ),
    View(
        ViewId.REGRESSION_TABLE,
        Section.COMPARE,
        "Regression table",
        regression_table.build_page,
        aliases=_split_aliases("paper, esttab, outreg, stargazer, modelsummary, APA table"),
        settings_types=(RegressionTableSettings, RowSelection, CommonRowsSettings),
        hidden_models=regression_table.HIDDEN_TABLE_MODELS,
    ),
    View(
        ViewId.COEFFICIENT_PLOT,
        Section.COMPARE,
        "Coefficient plot",
        coefficient_plot.build_page,
        aliases=_split_aliases("coefplot, modelplot, forest plot, dot and whisker, dwplot"),
        settings_types=(CoefficientPlotSettings, CommonRowsSettings),
        hidden_models=coefficient_plot.HIDDEN_PLOT_MODELS,
    ),
    View(
        ViewId.NESTED_TESTS,
        Section.COMPARE,
        "Nested tests",
        compare.build_page,
        aliases=_split_aliases(
            "anova, lrtest, likelihood ratio, nestreg, hierarchical regression, R squared change, "
            "AIC, BIC"
        ),
        settings_types=(ModelSelection, CommonRowsSettings),
        hidden_models=HIDDEN_MODELS,
    ),
    View(
        ViewId.CROSS_VALIDATION,
        Section.COMPARE,
        "Cross-validation",
        cross_validation.build_page,
        aliases=_split_aliases("k-fold, cv.glm, LOOCV, train test split, holdout, out of sample"),
        settings_types=(ValidationSettings, ModelSelection),
        hidden_models=HIDDEN_MODELS,
    ),
    View(
        ViewId.INTERPRETATIONS,
        Section.LEARN,
        "Readings",
        interpretations.build_page,
        aliases=_split_aliases("interpretation, interpret coefficients, explain"),
    ),
    View(
        ViewId.DUMMY_CODING,
        Section.LEARN,
        "Dummy coding",
        dummy_coding.build_page,
        aliases=_split_aliases("contrasts, indicator variables, reference category, one-hot"),
    ),
    View(
        ViewId.T_TEST,
        Section.LEARN,
        "The t test",
        t_test.build_page,
        aliases=_split_aliases(
            "z test, p-value, one-sided test, critical value, null hypothesis, inference"
        ),
        settings_types=(TTestSettings, CoefficientSelection),
    ),
    View(
        ViewId.SUMS_OF_SQUARES,
        Section.LEARN,
        "Sums of squares",
        fit.build_page,
        aliases=_split_aliases("ANOVA table, TSS, RSS, R squared, goodness of fit, least squares"),
        settings_types=(SumsOfSquaresSettings, PlotLayoutSettings),
        requirements=(require_capabilities(Capability.SUMS_OF_SQUARES),),
    ),
    View(
        ViewId.OVERFITTING,
        Section.LEARN,
        "Overfitting",
        overfitting.build_page,
        aliases=_split_aliases("training error, test error, bias-variance"),
    ),
    View(
        ViewId.MATRICES,
        Section.LEARN,
        "Matrices",
        matrix.build_page,
        aliases=_split_aliases(
            "design matrix, model.matrix, vcov, vce, covariance matrix, normal equations"
        ),
        settings_types=(MatrixSettings,),
        requirements=(_REQUIRE_RESIDUALS,),
    ),
    View(
        ViewId.SIMULATION,
        Section.LEARN,
        "Simulation",
        simulation.build_page,
        aliases=_split_aliases(
            "Monte Carlo, sampling distribution, repeated samples, coverage, power, sample size, "
            "omitted variable bias"
        ),
        settings_types=(SimulationSettings, CoefficientSelection),
        requirements=(require_fit_result(find_simulation_obstacle),),
    ),
    View(
        ViewId.DATA_STEPS,
        Section.REPORT,
        "Data and steps",
        data_steps.build_page,
        aliases=_split_aliases("data preparation, methods section, provenance, log"),
    ),
    View(
        ViewId.R_SCRIPT,
        Section.REPORT,
        "R script",
        script.build_page,
        aliases=_split_aliases("code, syntax, do-file, reproduce"),
    ),
)
