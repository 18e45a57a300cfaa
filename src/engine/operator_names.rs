//! Speeds up `op = 'name'`, which most queries on `nodes` ask of tens of millions of rows.
//!
//! Arrow keeps a text of up to twelve bytes in the 16 bytes of its view. Comparing those as one number takes a fraction
//! of the time of its general comparison.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{Array, AsArray, BooleanArray, StringViewArray};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, ScalarValue, internal_err};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::logical_expr::expr_rewriter::FunctionRewrite;
use datafusion::logical_expr::{
    BinaryExpr, ColumnarValue, Expr, ExprSchemable, Operator, ScalarUDF, Volatility, create_udf, lit,
};

const LONGEST_IN_VIEW: usize = 12;

static IS_OPERATOR: LazyLock<ScalarUDF> = LazyLock::new(|| {
    let types = vec![DataType::Utf8View; 2];
    create_udf("is_operator", types, DataType::Boolean, Volatility::Immutable, Arc::new(are_equal))
});

fn are_equal(arguments: &[ColumnarValue]) -> Result<ColumnarValue> {
    let [operators, ColumnarValue::Scalar(ScalarValue::Utf8View(Some(name)))] = arguments else {
        return internal_err!("`is_operator` takes a column and a name");
    };
    let wanted = StringViewArray::from_iter_values([name]).views()[0];
    let operators = operators.to_array(1)?;
    let views = operators.as_string_view().views();
    let holds = BooleanBuffer::collect_bool(views.len(), |row| views[row] == wanted);
    Ok(ColumnarValue::Array(Arc::new(BooleanArray::new(holds, operators.nulls().cloned()))))
}

/// Whether `filter` is what [`CompareViews`] makes of a comparison.
pub(super) fn names_one_operator(filter: &Expr) -> bool {
    matches!(filter, Expr::ScalarFunction(call) if call.name() == IS_OPERATOR.name())
}

#[derive(Debug)]
pub(super) struct CompareViews;

impl FunctionRewrite for CompareViews {
    fn name(&self) -> &str {
        "compare_views"
    }

    fn rewrite(&self, expression: Expr, schema: &DFSchema, _: &ConfigOptions) -> Result<Transformed<Expr>> {
        if let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = &expression
            && left.try_as_col().is_some_and(|column| column.name == "op")
            && left.get_type(schema).is_ok_and(|kind| kind == DataType::Utf8View)
            && let Some(name) = right.as_literal().and_then(|name| name.try_as_str().flatten())
            && name.len() <= LONGEST_IN_VIEW
        {
            let arguments = vec![Expr::clone(left), lit(ScalarValue::new_utf8view(name))];
            return Ok(Transformed::yes(IS_OPERATOR.call(arguments)));
        }
        Ok(Transformed::no(expression))
    }
}
